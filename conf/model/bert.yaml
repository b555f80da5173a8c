_target_: tonecast.models.bert.BertClassifier
name: bert

encoder: null        # a Hugging Face name or a folder; default: by data.language
language: ${data.language}
layers: null         # keep only the first so many
output: softmax      # or sigmoid, for two classes
by_entity: true      # false reads each text with no regard to its company
fine_tune: true      # false takes a ready-made classifier as it is, as happens anyway with no labelled texts
label_names: null    # what a ready-made classifier's labels mean, where their names do not say
max_length: null     # tokens in a window; default: the most that the encoder reads

batch_size: null     # default: 32, or 16 where 3 epochs would otherwise be under 100 steps
learning_rate: null  # default: by the encoder's width, 1e-4 at 384 and 3.5e-5 at 768
weight_decay: 0.01
warmup: 0.1          # share of the steps over which the rate rises, before it falls to zero; null holds it constant
dropout: null        # default: the encoder's own
gradient_clip: 1.0
trainer: ${trainer}
