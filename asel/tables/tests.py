"""The tests table: a row for each metric, significance test and selector."""

COLUMNS = (
    "metric", "test", "selector", "baseline", "unit", "n", "difference", "ci_low", "ci_high", "effect_dz", "wins",
    "ties", "statistic", "df1", "df2", "p", "p_adjusted", "correction", "significant",
)  # fmt: skip
