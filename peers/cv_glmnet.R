# Prints the seconds of cv.glmnet's lasso in five folds. Arguments: a CSV file, then the penalties.
arguments <- commandArgs(TRUE)
data <- read.csv(arguments[1])
x <- as.matrix(data[names(data) != "y"])
family <- if (length(unique(data$y)) > 2) "multinomial" else "binomial"
validate <- function(rows) {
  glmnet::cv.glmnet(
    x[rows, ], data$y[rows], family = family, lambda = as.numeric(arguments[-1]), nfolds = 5,
    standardize = FALSE
  )
}
# The first call loads its code.
invisible(suppressWarnings(try(validate(1:60), silent = TRUE)))
cat(system.time(validate(seq_len(nrow(x))))[["elapsed"]])
