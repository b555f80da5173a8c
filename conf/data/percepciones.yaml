# Spanish economic texts labelled by Guillermo Acuña. Add data.letters to score your own.
defaults:
  - letters

root: ${data_root}
labelled: ${data_root}/letters/percepciones/sentiment_data.csv
language: es
