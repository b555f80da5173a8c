import numpy as np
import pytest
from statsmodels.tsa.api import VAR, AutoReg

from tonecast.samples.garch import factor_panel, garch_noise, garch_returns
from tonecast.stats.forecasts import clark_west, direction_accuracy, forecast_errors, next_error_interval
from tonecast.stats.granger import choose_lag, granger_causality, lag_table
from tonecast.stats.panel import panel_granger
from tonecast.stats.walk_forward import walk_forward


def simulated(seed=0, days=1000, share=0.0, **options):
    return garch_returns(days, np.random.default_rng(seed), share, **options)


def rejected(seeds, **options):
    def p_value(series):
        return granger_causality(series, "sentiment", "return", choose_lag(lag_table(series, 6), "hq")).p_value

    return np.mean([p_value(simulated(seed, **options)) < 0.05 for seed in range(seeds)])


@pytest.mark.parametrize("clustered", [False, True])
def test_the_verdict_holds_its_size(clustered):
    assert 0.025 <= rejected(1000, clustered=clustered) <= 0.07


def test_the_verdict_finds_a_small_effect():
    assert rejected(200, share=0.02) >= 0.8


def test_the_classical_test_is_the_textbook_one_and_units_do_not_matter():
    series = simulated(share=0.01)
    ours = granger_causality(series, "sentiment", "return", 3)
    reference = VAR(series).fit(3).test_causality("return", "sentiment")
    assert ours.classical_statistic == pytest.approx(reference.test_statistic)
    assert granger_causality(series * [1e-6, 1e6], "sentiment", "return", 3).p_value == pytest.approx(ours.p_value)


def test_the_lag_table_finds_a_planted_lag():
    series = simulated(share=0.2, lag=3)
    table = lag_table(series, 6)
    assert [choose_lag(table, criterion) for criterion in ("aic", "sc", "hq")] == [3, 3, 3]
    before, after = (np.linalg.slogdet(VAR(series.to_numpy()[6 - lag :]).fit(lag).sigma_u_mle)[1] for lag in (2, 3))
    assert table["lr"][3] == pytest.approx((994 - 7) * (before - after))


@pytest.mark.parametrize("scale, level", [(1, 0), ([1e-6, 1e3, 1], [0, 1e7, -50])])
def test_the_lag_criteria_are_statsmodels(scale, level):
    series = simulated(days=200, share=0.1).assign(trend=lambda own: own["return"].cumsum() ** 2) * scale
    stock, table = VAR(series.to_numpy()).select_order(4).ics, lag_table(series + level, 4)
    for ours, theirs in {"aic": "aic", "sc": "bic", "hq": "hqic"}.items():
        assert table[ours].tolist() == pytest.approx(stock[theirs], abs=1e-6)


@pytest.mark.parametrize("criterion", ["aic", "sc", "hq"])
def test_walking_forward_equals_refitting_statsmodels_on_the_past(criterion):
    series = simulated(days=220, share=0.1, lag=2)
    walk = walk_forward(series.to_numpy(), 60, 4, criterion)
    assert len(set(walk.lag)) > 1
    for origin in range(60, 221, 8):
        past, step = series[:origin], origin - 60
        lag = choose_lag(lag_table(past, 4), criterion)
        assert walk.lag[step] == lag
        assert walk.var[step] == pytest.approx(VAR(past).fit(lag).forecast(past.to_numpy(), 1)[0, 0], abs=1e-10)
        assert walk.own_past[step] == pytest.approx(
            AutoReg(past["return"].to_numpy(), lag).fit().forecast()[0], abs=1e-10
        )


def test_controls_stay_in_the_model_without_the_causes():
    series = np.column_stack([simulated(days=150), simulated(1, days=150)])
    walk = walk_forward(series, 149, 1, "hq", causes=2)
    for forecast, used in ((walk.var, series), (walk.own_past, series[:, :2])):
        assert forecast[-1] == pytest.approx(VAR(used).fit(1).forecast(used, 1)[0, 0], abs=1e-10)


@pytest.mark.parametrize("share, panels, least, most", [(0, 600, 0.025, 0.07), (0.03, 30, 0.8, 1)])
def test_the_panel_test_holds_its_size_beside_a_market_factor_and_has_power(share, panels, least, most):
    drawn = (factor_panel(10, 200, np.random.default_rng(seed), share) for seed in range(panels))
    assert least <= np.mean([panel_granger(own, "sentiment", 1, True).p_value < 0.05 for own in drawn]) <= most


def test_a_series_that_has_not_moved_yet_adds_nothing():
    series = simulated(days=200).to_numpy(copy=True)
    series[:150, 1] = 0
    walk = walk_forward(series, 60, 4, "hq")
    assert np.allclose(walk.var[:90], walk.own_past[:90], rtol=0, atol=1e-12)


def test_clark_west_holds_its_size_and_has_power():
    def rate(share):
        p_values = []
        for seed in range(100):
            series = simulated(seed, 500, share).to_numpy()
            walk = walk_forward(series, 120, 2, "hq")
            p_values.append(clark_west(series[120:, 0], walk.own_past[:-1], walk.var[:-1])[1])
        return np.mean(np.array(p_values) < 0.05)

    assert rate(0) <= 0.08
    assert rate(0.05) >= 0.85


def test_the_next_days_interval_covers_as_it_says():
    noises = [garch_noise(400, np.random.default_rng(seed)) for seed in range(600)]
    bounds = np.array([next_error_interval(noise[:-1]) for noise in noises])
    last = np.array([noise[-1] for noise in noises])
    assert 0.92 <= np.mean((bounds[:, 0] < last) & (last < bounds[:, 1])) <= 0.98


def test_errors_by_hand():
    errors = forecast_errors(np.array([100.0, 50]), np.array([110.0, 50]))
    assert errors == pytest.approx({"mse": 50, "rmse": 50**0.5, "mae": 5, "mape": 5, "smape": 100 * 10 / 210})
    assert direction_accuracy(np.array([1, -1, 0, 2]), np.array([1, 1, 1, 1])) == pytest.approx(2 / 3)
    assert np.isnan(direction_accuracy(np.array([1, -1]), np.zeros(2)))
