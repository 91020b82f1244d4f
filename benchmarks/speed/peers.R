# The peers in R: Rscript peers.R NAME FOLDER...
# Prints for each folder the least CPU seconds and then the answer, as a JSON list. See clock.py.
arguments <- commandArgs(trailingOnly = TRUE)
rho <- 0.1

log_determinant <- function(covariance) as.numeric(determinant(covariance)$modulus)
symmetric <- function(x) as.matrix(x + t(x)) / 2

# The regressions are spared the robust distances and the standard errors that they add by default.
lts <- function(x, y) robustbase::ltsReg(x, y, mcd = FALSE)
lts_objective <- function(fit, x, y) sum(sort((y - cbind(1, x) %*% fit$raw.coefficients)^2)[1:fit$quan])
mm <- function(x, y) robustbase::lmrob.fit(cbind(1, x), y, robustbase::lmrob.control(cov = "none"))

# Each end of each edge of a D-vine, on the other end and the columns between them.
edge_regressions <- function(x) {
  spans <- combn(ncol(x), 2, function(ends) ends[1]:ends[2], simplify = FALSE)
  lapply(c(spans, lapply(spans, rev)), function(span) list(x = x[, span[-1], drop = FALSE], y = x[, span[1]]))
}
vine <- function(fit, objective) function(x) {
  problems <- edge_regressions(x)
  fits <- lapply(problems, function(each) fit(each$x, each$y))
  function() log(mapply(function(fit, each) objective(fit, each$x, each$y), fits, problems))
}
huge_path <- function(x) huge::huge(x, nlambda = 30, method = "glasso", verbose = FALSE)
silent <- function(work) function(x) { work(x); function() NULL }

# Each takes the data, does the timed work, and gives a function for the answer.
on_returns <- list(
  ltsReg_vine = vine(lts, lts_objective),
  lmrob_vine = vine(mm, function(fit, x, y) fit$scale),
  lm_vine = silent(vine(function(x, y) .lm.fit(cbind(1, x), y), NULL)),
  ltsReg = function(x) { fit <- lts(x[, -1], x[, 1]); function() lts_objective(fit, x[, -1], x[, 1]) },
  lmrob = function(x) { fit <- mm(x[, -1], x[, 1]); function() fit$scale },
  lm = function(x) { fit <- summary(lm(x[, 1] ~ x[, -1])); function() sum(fit$residuals^2) },
  covMcd = function(x) {
    fit <- robustbase::covMcd(x)
    function() log_determinant(fit$raw.cov / prod(fit$raw.cnp2)) / ncol(x)
  },
  CovOgk = function(x) { fit <- rrcov::CovOgk(x); function() log_determinant(cov(x[fit@raw.wt == 1, ])) / ncol(x) },
  glasso = function(x) { fit <- glasso::glasso(cor(x), rho); function() symmetric(fit$wi) },
  huge = function(x) {
    fit <- huge::huge(cor(x), lambda = rho, method = "glasso", verbose = FALSE)
    function() symmetric(fit$icov[[1]])
  },
  huge_ebic = silent(function(x) huge::huge.select(huge_path(x), criterion = "ebic", verbose = FALSE)),
  huge_stars = silent(function(x) huge::huge.select(huge_path(x), criterion = "stars", verbose = FALSE))
)
held_out <- function() read.csv("test.csv", stringsAsFactors = TRUE)
on_policies <- list(
  glm = function(t) { fit <- glm(lapse ~ ., binomial, t); function() predict(fit, held_out()) },
  glm_poisson = function(t) { fit <- glm(claims ~ ., poisson, t); function() deviance(fit) },
  rpart = function(t) {
    control <- rpart::rpart.control(minsplit = 4, minbucket = 2, cp = 0, xval = 5, maxcompete = 0, maxsurrogate = 0)
    grown <- rpart::rpart(lapse ~ ., t, control = control)
    fit <- rpart::prune(grown, grown$cptable[which.min(grown$cptable[, "xerror"]), "CP"])
    function() predict(fit, held_out())[, "yes"]
  },
  ranger = function(t) {
    fit <- ranger::ranger(lapse ~ ., t, num.trees = 25, probability = TRUE, num.threads = 1, verbose = FALSE)
    function() predict(fit, held_out())$predictions[, "yes"]
  }
)

cpu_seconds <- function() sum(proc.time()[1:2])
work <- c(on_returns, on_policies)[[arguments[1]]]
for (position in seq_along(arguments[-1])) {
  setwd(arguments[position + 1])
  data <- read.csv("data.csv", stringsAsFactors = TRUE)
  if (arguments[1] %in% names(on_returns)) data <- as.matrix(data[, -1])
  if (position == 1) suppressWarnings(work(data))
  times <- c()
  started <- cpu_seconds()
  while (length(times) < 7 && cpu_seconds() - started < 0.5) {
    set.seed(1)
    before <- cpu_seconds()
    rounds <- 0
    while (cpu_seconds() - before < 0.04) { # R's clock counts milliseconds, so quick work is done many times over
      answer <- suppressWarnings(work(data))
      rounds <- rounds + 1
    }
    times <- c(times, (cpu_seconds() - before) / rounds)
  }
  cat("[", paste(sprintf("%.17g", c(min(times), answer())), collapse = ","), "]\n", sep = "")
  flush(stdout())
}
