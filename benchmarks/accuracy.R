# Reads samples of one shape, and writes the covariances of covMcd and CovOgk for each, with their defaults.
arguments <- commandArgs(trailingOnly = TRUE)
shape <- as.integer(arguments[3:5])
samples <- array(readBin(arguments[1], "double", prod(shape)), rev(shape))
set.seed(1)
both <- function(transposed) c(robustbase::covMcd(t(transposed))$cov, rrcov::CovOgk(t(transposed))@cov)
writeBin(c(suppressWarnings(apply(samples, 3, both))), arguments[2])
