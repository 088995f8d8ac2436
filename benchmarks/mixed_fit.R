# Fit each job in a JSON list, and write its answer where it says: Rscript mixed_fit.R jobs.json
fitters <- list(
  "lme4" = function(...) lme4::glmer(..., family = binomial),
  # By default lme4 stops its search for the modes early enough to move standard errors.
  "lme4 tight" = function(...) {
    lme4::glmer(..., family = binomial, control = lme4::glmerControl("bobyqa", tolPwrss = 1e-13))
  },
  "glmmTMB" = function(...) glmmTMB::glmmTMB(..., family = binomial),
  "lmerTest" = function(formula, data) lmerTest::lmer(formula, data),
  "lmerTest ML" = function(formula, data) lmerTest::lmer(formula, data, REML = FALSE),
  "ordinal" = function(formula, data) {
    response <- all.vars(formula)[1]
    data[[response]] <- ordered(data[[response]])
    ordinal::clmm(formula, data)
  }
)

fit_once <- function(job, data) {
  clean <- TRUE
  complain <- function(condition) {
    clean <<- FALSE
    invokeRestart(computeRestarts(condition)[[1]])
  }
  # CPU time, so that an answer kept from a busy machine does not flatter us.
  used <- system.time(gcFirst = FALSE, withCallingHandlers(warning = complain, message = complain, {
    fit <- fitters[[job$package]](as.formula(job$formula), data)
    table <- coef(summary(fit))
  }))
  if (job$package == "glmmTMB") table <- table$cond
  if (job$package == "ordinal") clean <- clean && fit$optRes$convergence == 0
  list(
    seconds = used[["user.self"]] + used[["sys.self"]], llf = as.numeric(logLik(fit)), clean = clean,
    terms = I(rownames(table)), estimates = I(unname(table[, 1])), se = I(unname(table[, 2])),
    df = if ("df" %in% colnames(table)) I(unname(table[, "df"]))
  )
}

for (job in jsonlite::read_json(commandArgs(trailingOnly = TRUE)[1])) {
  data <- read.csv(job$file, stringsAsFactors = TRUE)
  loadNamespace(sub(" .*", "", job$package))
  answer <- tryCatch(fit_once(job, data), error = function(error) NULL)
  if (job$timed && answer$seconds < 3) {
    answer$seconds <- median(replicate(3, fit_once(job, data)$seconds))
  }
  jsonlite::write_json(answer, job$answer, auto_unbox = TRUE, digits = NA, null = "null", na = "null")
}
