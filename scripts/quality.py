"""The headline figures, on the public data sets.

    make quality ARGS="--data-root DIR"

It takes some hours on two cores. Finished runs are found again, and a row whose data is lacking says so.
"""

import argparse
import contextlib
import io

import tonecast

CLASSIFIER = ["test/bert/accuracy", "test/svm/accuracy"]
BY_ENTITY = ["test/bert/accuracy", "test/bert/accuracy_differing"]
ROWS = {
    "bvanet data=sentfin": [*BY_ENTITY, "test/svm/accuracy"],
    "bvanet data=sentfin model.encoder=FacebookAI/roberta-base trainer.max_epochs=2": BY_ENTITY,
    "bvanet data=sentfin_cmin_panel": ["panel/sentiment/p_value", "backtest/var/net_sharpe", "backtest/var/held_ic"],
    "bvanet data=wwwxmu": CLASSIFIER,
    "bvanet data=phrasebank": CLASSIFIER,
    "bvanet_paper data=wwwxmu_dansmp": [*CLASSIFIER, "test/cnn/accuracy", "test/lstm/accuracy"],
    "mdrm data=maec": ["test/mdrm/mse", "test/price/mse"],
    "mdrm data=maec15": ["test/mdrm/mse", "test/price/mse"],
    "mdrm data=maec16": ["test/mdrm/mse", "test/price/mse"],
    "isc data=ipsa": ["test/stack/auc", "test/stack/f1"],
    "earnings data=simfin": ["test/boosting/mean_auc", "test/drift/mean_auc"],
    "earnings_paper data=simfin": ["test/boosting/mean_auc", "test/drift/mean_auc"],
    "ratings data=us_ratings": ["test/stack/auc", "test/stack_ratios/auc", "gain/text/gain", "gain/text/p_value"],
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--data-root", default="~/.cache/tonecast")
    parser.add_argument("--seeds", type=int, default=1, help="the mean is taken over so many")
    parser.add_argument("--only", default="", help="the rows whose command holds this")
    options = parser.parse_args()
    for command in (command for command in ROWS if options.only in command):
        name, *overrides = command.split()
        try:
            with contextlib.redirect_stdout(io.StringIO()):
                runs = [
                    tonecast.train(name, overrides, data_root=options.data_root, seed=seed)
                    for seed in range(options.seeds)
                ]
            figures = (f"{key} {sum(run.metrics[key] for run in runs) / len(runs):.3f}" for key in ROWS[command])
            print(f"{command}: {', '.join(figures)}", flush=True)
        except tonecast.InputError as error:
            print(f"{command}: not run. {error}", flush=True)


if __name__ == "__main__":
    main()
