# Time bayesm's independence sampler: Rscript bayesm.R FORMULA DATA.csv OUT.csv SECONDS
# OUT.csv gets the draws, unless 4,000 evaluations of the likelihood alone would exceed SECONDS.
# Either way the last line printed is a time: that of the whole call, or of those evaluations.
arguments <- commandArgs(trailingOnly = TRUE)
formula <- as.formula(arguments[1])
data <- read.csv(arguments[2])
library(bayesm)
set.seed(1)
now <- function() as.numeric(Sys.time())

start <- now()
y <- as.integer(factor(data[[all.vars(formula)[1]]]))
x <- model.matrix(formula, data)[, -1, drop = FALSE]
X <- createX(p = max(y), na = NULL, nd = ncol(x), Xa = NULL, Xd = x, base = 1)
building <- now() - start

least <- 4000 * min(replicate(3, system.time(llmnl(numeric(ncol(X)), y, X))[["elapsed"]]))
if (least > as.numeric(arguments[4])) {
  cat("\n", least, "\n")
  quit()
}
start <- now()
fit <- rmnlIndepMetrop(Data = list(p = max(y), y = y, X = X), Mcmc = list(R = 4000, nprint = 0))
seconds <- building + now() - start
write.csv(unclass(fit$betadraw), arguments[3], row.names = FALSE)
cat("\n", seconds, "\n")
