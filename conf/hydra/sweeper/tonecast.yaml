_target_: tonecast.sweeps.plugin.TonecastSweeper

n_trials: null    # a number makes it a search by Optuna; otherwise every combination is run
params: {}        # the search space, in Hydra's syntax; the command line overrides it
n_jobs: null      # trials at once under a submitit launcher; default: 4 in a search, and all of a grid
storage: null     # an Optuna storage URL; default: study.db in the sweep's folder
study_name: null  # default: from the settings, the space, the inputs and the code
full_runs: null   # whether trials do the whole analysis; default: only where no model or trainer option varies
