"""Compile every Stan program ahead, so that no cell waits for one. Each needs 2 GB, so in turn."""

import mlogit_helpers as mh

if __name__ == "__main__":
    for source in sorted(mh.stan_file().parent.glob("*.stan")):
        mh.stan_model(source.stem)
