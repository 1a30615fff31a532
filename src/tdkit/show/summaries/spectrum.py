"""The summary of the bias and variance of targets."""

from tdkit.exact.spectrum import BiasVariance
from tdkit.show.summary import Summary, Table
from tdkit.show.wording import number, titled


def title(result: BiasVariance) -> str:
    kind = "n-step" if result.setting == "n" else "lambda"
    return titled(f"Errors of {kind} targets on", result.mdp.name, result.gamma)


def summary(result: BiasVariance) -> Summary:
    table = result.table
    names = [number(value, 6) for value in result.values[:-1]] + ["Monte Carlo"]
    least = int(table["mse"].argmin())
    where = names[least] if least == len(names) - 1 else f"{result.setting} = {names[least]}"
    facts = [
        ("estimate", f"RMS error {number(result.error)}"),
        ("least error", f"at {where}, with mean squared error {number(table['mse'].min())}"),
    ]
    errors = table.drop(columns=result.setting).to_numpy()
    rows = [[name, *map(number, row)] for name, row in zip(names, errors, strict=True)]
    header = [result.setting, "bias²", "variance", "mean squared error"]
    note = (
        "These are the errors of one target. A small alpha averages many, which lowers the "
        "variance and not the bias."
    )
    caption = "Exact, with states weighted by the policy's visits"
    return Summary(title(result), facts, Table(caption, header, rows), [note])
