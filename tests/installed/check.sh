#!/bin/sh
# Install tdkit as a user would, in a clean environment outside the checkout, and use it.
#
#     check.sh wheel|git|oldest [PYTHON]
#
# `git` installs the last commit. `oldest` pins every dependency to its lower bound.
set -eu
checkout=$(cd "$(dirname "$0")/../.." && pwd)
place=$(mktemp -d)
trap 'rm -rf "$place"' EXIT
cd "$place"
"${2:-python3}" -m venv env
PATH="$place/env/bin:$PATH"

case "$1" in
git)
    pip install --quiet "git+file://$checkout"
    ;;
wheel)
    pip wheel --quiet --no-deps "$checkout"
    pip install --quiet tdkit-*.whl mypy pandas-stubs
    cp "$checkout/tests/installed/script.py.txt" script.py
    mypy --strict script.py
    python script.py
    ;;
oldest)
    python - "$checkout/pyproject.toml" >oldest.txt <<'PYTHON'
import sys, tomllib
with open(sys.argv[1], "rb") as file:
    print(*(need.replace(">=", "==") for need in tomllib.load(file)["project"]["dependencies"]), sep="\n")
PYTHON
    pip install --quiet --constraint oldest.txt "$checkout" pytest
    pytest --quiet --doctest-modules --pyargs tdkit
    ;;
esac

tdkit --version
tdkit train FrozenLake8x8-v1 --json | python -c 'import json, sys; assert json.load(sys.stdin)["gap"] < 0.004'
tdkit compare cliff sarsa q-learning --alpha 0.5 --epsilon 0.1 --runs 100 --episodes 500 --out results >/dev/null
tdkit fit --example --improve --report fit.html >/dev/null
test -s results/curves.png -a -s results/report.html -a -s fit.html
echo "installed by $1 on $(python --version): it works"
