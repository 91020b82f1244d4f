# Runs one method of robustbase or rrcov, with its defaults, on each listed set of a table's columns.
# Prints the least CPU seconds of some repeats, then the objective of each fit.
suppressMessages(library(robustbase))
arguments <- commandArgs(trailingOnly = TRUE)
method <- arguments[1]
rows <- as.integer(arguments[2])
x <- matrix(readBin(arguments[3], "double", file.size(arguments[3]) / 8), rows, byrow = TRUE)
tables <- lapply(strsplit(readLines(arguments[4]), " "), function(columns) x[, as.integer(columns)])

predictors <- function(table) table[, -ncol(table), drop = FALSE]
response <- function(table) table[, ncol(table)]
log_determinant <- function(covariance) as.numeric(determinant(covariance)$modulus)

# The regressions are spared the robust distances and the standard errors that they add by default.
fit <- switch(method,
  ltsReg = function(table) ltsReg(predictors(table), response(table), mcd = FALSE),
  lmrob = function(table) lmrob.fit(cbind(1, predictors(table)), response(table), lmrob.control(cov = "none")),
  covMcd = covMcd,
  CovOgk = rrcov::CovOgk
)
objective <- switch(method,
  ltsReg = function(table, fitted) {
    residuals <- response(table) - cbind(1, predictors(table)) %*% fitted$raw.coefficients
    log(sum(sort(residuals^2)[1:fitted$quan]))
  },
  lmrob = function(table, fitted) log(fitted$scale),
  covMcd = function(table, fitted) log_determinant(fitted$raw.cov / prod(fitted$raw.cnp2)),
  CovOgk = function(table, fitted) log_determinant(cov(table[fitted@raw.wt == 1, ]))
)

invisible(suppressWarnings(fit(head(tables[[1]], 200))))
seconds <- Inf
for (run in seq_len(as.integer(arguments[5]))) {
  set.seed(1)
  spent <- system.time(fits <- suppressWarnings(lapply(tables, fit)))
  seconds <- min(seconds, spent[["user.self"]] + spent[["sys.self"]])
}
cat(format(c(seconds, mapply(objective, tables, fits)), digits = 17))
