# glmnet, speaking the command protocol directly. Its penalty is
# lambda * (alpha * |w|_1 + (1 - alpha) / 2 * |w|^2), and its tolerance is `thresh`.

input <- file("stdin", "r")
send <- function(...) {
  cat("@logitlab", jsonlite::toJSON(list(...), auto_unbox = TRUE, digits = NA), "\n")
}
decline <- function(reason) {
  cat(sprintf('@logitlab {"unsupported": "%s"}\n', reason))
  quit()
}
for (package in c("jsonlite", "glmnet")) {
  if (!requireNamespace(package, quietly = TRUE)) decline(paste(package, "is not installed"))
}

problem <- jsonlite::fromJSON(readLines(input, 1))
data <- problem$data
if (!data$model %in% c("logistic", "softmax")) decline("it does not have this model")
if (!is.null(data$arrays$offsets)) decline("this script passes no offsets")
stopifnot(all(names(problem$parameters) == "path"))

read_array <- function(name) {
  at <- data$arrays[[name]]
  if (is.null(at)) return(NULL)
  source <- file(data$file, "rb", raw = TRUE)
  on.exit(close(source))
  seek(source, at$offset)
  kind <- if (at$type == "f64") "double" else "integer"
  readBin(source, kind, at$length, size = if (at$type == "u32") 4 else 8)
}

values <- read_array("values")
x <- if (is.null(data$arrays$row_starts)) {
  matrix(values, data$n_rows, data$n_columns, byrow = TRUE)
} else {
  columns <- read_array("columns")
  Matrix::sparseMatrix(
    j = columns, p = read_array("row_starts"), index1 = FALSE,
    x = if (is.null(values)) rep(1, length(columns)) else values,
    dims = c(data$n_rows, data$n_columns)
  )
}
y <- factor(read_array("labels"), seq_len(data$n_classes) - 1)
weights <- read_array("weights")
strength <- problem$l1 + problem$l2
# glmnet is built to walk down a path of penalties: `path` of them, each half the last.
n_lambdas <- if (is.null(problem$parameters$path)) 1 else problem$parameters$path
lambdas <- strength * 2^((n_lambdas - 1):0)

fit_at <- function(tolerance, x, y, weights) {
  glmnet::glmnet(
    x, y, if (data$model == "logistic") "binomial" else "multinomial", weights,
    alpha = if (strength > 0) problem$l1 / strength else 0, lambda = lambdas,
    standardize = FALSE, intercept = data$intercept,
    control = list(thresh = tolerance, maxit = 1e8)
  )
}
few <- unlist(lapply(split(seq_along(y), y), head, 8))
invisible(try(suppressWarnings(fit_at(1, x[few, ], y[few], NULL)), silent = TRUE))
send(mode = "tolerance", files = I(system.file("DESCRIPTION", package = "glmnet")))

while (length(request <- readLines(input, 1))) {
  tolerance <- jsonlite::fromJSON(request)$tolerance
  invisible(gc())
  start <- Sys.time()
  fit <- fit_at(tolerance, x, y, weights)
  seconds <- as.numeric(Sys.time() - start, units = "secs")
  last <- length(fit$lambda)
  betas <- if (is.list(fit$beta)) fit$beta else list(fit$beta)
  point <- t(sapply(betas, function(beta) beta[, last]))
  if (data$intercept) point <- c(point, matrix(fit$a0, ncol = last)[, last])
  target <- file(problem$weights_file, "wb", raw = TRUE)
  writeBin(as.numeric(point), target)
  close(target)
  send(seconds = seconds, passes = fit$npasses)
}
