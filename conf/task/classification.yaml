_target_: tonecast.tasks.classification.Classification

focus: null  # a class to judge against the rest; default: means over the classes
