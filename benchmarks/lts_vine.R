# Fits the regressions that lts_vine.py lists. Prints the CPU seconds, then each raw objective.
suppressMessages(library(robustbase))
files <- commandArgs(trailingOnly = TRUE)
x <- as.matrix(read.csv(files[1], header = FALSE))
problems <- lapply(strsplit(readLines(files[2]), " "), as.integer)
fit <- function(columns) ltsReg(x[, head(columns, -1), drop = FALSE], x[, tail(columns, 1)], mcd = FALSE)

invisible(fit(problems[[1]]))
set.seed(1)
seconds <- system.time(fits <- lapply(problems, fit))
objective <- function(columns, fitted) {
  residuals <- x[, tail(columns, 1)] - cbind(1, x[, head(columns, -1)]) %*% fitted$raw.coefficients
  sum(sort(residuals^2)[1:fitted$quan])
}
cat(format(c(seconds[["user.self"]] + seconds[["sys.self"]], mapply(objective, problems, fits)), digits = 17))
