// Multinomial logistic regression with independent priors, and with or without a reference.
data {
  int<lower=2> K;                    // categories
  int<lower=1> N;                    // individuals
  int<lower=1> D;                    // columns of the design, the intercept included
  array[N] int<lower=1, upper=K> y;  // each individual's category
  matrix[N, D] x;                    // the design matrix
  int<lower=0, upper=1> fixed;       // 1 makes category 1 the reference; 0 leaves all K free
  vector<lower=0>[D] prior_sd;       // for each term's coefficients; infinity is flat
}
parameters {
  matrix[D, K - fixed] b;
}
transformed parameters {
  matrix[D, K] beta = rep_matrix(0, D, K);
  beta[ : , (1 + fixed) : K] = b;
}
model {
  for (d in 1:D) {
    if (!is_inf(prior_sd[d])) {
      b[d] ~ normal(0, prior_sd[d]);
    }
  }
  y ~ categorical_logit_glm(x, rep_vector(0, K), beta);
}
