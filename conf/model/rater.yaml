_target_: tonecast.models.rater.Rater
name: stack

# Each learner is fitted on each input.
learners: [forest, svm, logit]  # and bayes, tree, mlp, neighbours
inputs:                         # blocks side by side: ratios, lsa, lda, encoder; lda:8-K reads one of data.kinds
  ratios: [ratios]
  topics: [lsa]
  encoder: [encoder]
  both: [ratios, lsa]
stacked: true                   # blend regressions on the notch; false: a table of classifiers
served: [all, ratios, text]     # a row gets the first whose inputs it has

topics: [20, 50, 100]           # chosen by inner folds
terms: 20000
near: [debt, dividend]          # terms whose neighbours the report shows
encoder: null                   # a sentence encoder; default: by data.language
language: ${data.language}
inner_folds: 4
trainer: ${trainer}
