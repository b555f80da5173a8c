_target_: tonecast.models.pretraining.Pretraining
name: encoder

encoder: null        # a published BERT, RoBERTa or XLM-R to continue; default: from scratch
language: ${data.language}
vocabulary: 30000    # from scratch: the most WordPiece tokens, and the BVANet paper's shape
layers: 6
width: 384
heads: 12
max_length: 128      # tokens in a passage
batch_size: 32
learning_rate: null  # default: 5e-4 from scratch, else as in fine-tuning
weight_decay: 0.01
warmup: 0.1
trainer: ${trainer}
