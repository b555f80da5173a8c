_target_: tonecast.models.word_classifier.WordClassifier
name: cnn

kind: cnn    # feed_forward, cnn or lstm
width: 96    # of the word vectors and of the layer above them
dropout: 0.4
batch_size: 32
learning_rate: 0.002
epochs: 20   # at most; in place of trainer.max_epochs and trainer.max_steps
trainer: ${trainer}
