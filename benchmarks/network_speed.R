# Runs glasso or huge, with its defaults, on a correlation matrix at each given rho. Both penalise the diagonal.
# Prints the CPU seconds, then the objective at each rho.
arguments <- commandArgs(trailingOnly = TRUE)
suppressMessages(library(arguments[1], character.only = TRUE))
cells <- file.size(arguments[2]) / 8
s <- matrix(readBin(arguments[2], "double", cells), sqrt(cells))
rhos <- as.numeric(arguments[-(1:2)])

spent <- system.time(precisions <- switch(arguments[1],
  glasso = lapply(rhos, function(rho) glasso(s, rho)$wi),
  huge = huge(s, lambda = rhos, method = "glasso", verbose = FALSE)$icov
))
objective <- function(x, rho) {
  x <- as.matrix(x + t(x)) / 2
  sum(s * x) + rho * sum(abs(x)) - as.numeric(determinant(x)$modulus)
}
cat(format(c(spent[["user.self"]] + spent[["sys.self"]], mapply(objective, precisions, rhos)), digits = 17))
