_target_: tonecast.models.stack.Stack
name: stack

views: [counts, counts_pairs, frequency, frequency_pairs, tfidf, tfidf_pairs, stems, encoder]
terms: 3000             # in each of the first six views
language: ${data.language}
keep_negations: true
encoder: null           # a sentence encoder; default: paraphrase-multilingual-MiniLM-L12-v2

penalties: [l2]         # l1, l2 or both
lowest_cost: 0.01       # C, the inverse of the penalty's strength
highest_cost: 10000
costs: 13               # evenly spaced in the log
criterion: log_loss     # or accuracy
inner_folds: 5

meta_rows: out_of_fold  # validation: as published, and in sample when the stack is refitted on all rows
meta_input: logit       # or probability
thresholds: 200         # tried from 0 to 1, by F1
trainer: ${trainer}
