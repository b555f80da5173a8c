defaults:
  - stack

views: [counts, counts_pairs, frequency, frequency_pairs, tfidf, tfidf_pairs]
keep_negations: false
penalties: [l1, l2]
lowest_cost: 0.0001
costs: 20
criterion: accuracy
meta_rows: validation
meta_input: probability
