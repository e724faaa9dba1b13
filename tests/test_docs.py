import re
from pathlib import Path

import mlogit_helpers as mh

ROOT = Path(__file__).parents[1]
README = (ROOT / "README.md").read_text(encoding="utf-8")


def test_the_readmes_example_runs(tmp_path, monkeypatch, capsys):
    (example,) = re.findall(r"```python\n(.*?)```", README, re.DOTALL)
    monkeypatch.chdir(tmp_path)
    exec(example, {})
    assert "ses[T.high]" in capsys.readouterr().out
    assert (tmp_path / "probabilities.png").read_bytes().startswith(b"\x89PNG")


def test_the_readmes_links_lead_to_files():
    links = re.findall(r'(?:\]\(|src=")([^)"]+)', README)
    assert len(links) > 20
    assert [link for link in links if not (ROOT / link).exists()] == []


def test_every_public_name_is_in_the_reference():
    documented = re.findall(
        r"auto(?:function|class|exception):: (\w+)(?:\(\))?\n",
        (ROOT / "book/api.md").read_text(encoding="utf-8"),
    )
    assert sorted(documented) == sorted(mh.__all__)
