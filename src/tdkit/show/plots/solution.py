"""The figure of exact values."""

from matplotlib.figure import Figure

from tdkit.exact import Solution
from tdkit.show.plots.canvas import panels
from tdkit.show.plots.states import draw_values, values_size
from tdkit.show.summaries.solution import title
from tdkit.show.values import Values


def plot(solution: Solution) -> Figure:
    values = Values.of_solution(solution)
    width, height = values_size(values)
    figure, (axes,) = panels(title(solution), [(max(width, 6.0), height)])
    draw_values(axes, values)
    return figure
