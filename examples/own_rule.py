"""An update rule of one's own, which runs compiled in train, compare and Agent."""

import tdkit as td


class AdvantageLearning(td.Rule):
    """Q-learning that leaves each action 1 / (1 - kappa) times as far behind the best one."""

    kappa: float = 0.5

    def update(self, values, step):
        value = values.get(step.state, step.action)
        target = step.reward + step.discount * values.best(step.next_state)
        delta = target - self.kappa * (values.best(step.state) - value) - value
        values.add(step.state, step.action, step.alpha * delta)
        return delta


def main():
    rule = AdvantageLearning(alpha=0.5, kappa=0.5)
    run = td.train("cliff", rule, steps=1_000_000)
    study = td.compare("cliff", [rule, td.QLearning(alpha=0.5)], runs=20, episodes=500)
    agent = td.Agent(rule, states=None, actions=2)
    delta = agent.update("start", 1, 4.0, "end", terminated=True)
    print(run, study, f"The agent's first TD error is {delta}.", sep="\n\n")
    return run, study, agent


if __name__ == "__main__":
    main()
