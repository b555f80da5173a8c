_target_: tonecast.models.word_list.WordList
name: word_list

file: null  # Loughran and McDonald's master dictionary, or any list of positive and negative words
