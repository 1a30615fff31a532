"""How much should a shop order each day? Learn it, and check against the exact answer."""

import tdkit as td

SHELF = 8
PRICE, UNIT_COST, DELIVERY_COST, HOLDING_COST = 5.0, 2.0, 4.0, 0.5
DEMAND = {0: 0.1, 1: 0.2, 2: 0.4, 3: 0.2, 4: 0.1}


def orders(stock):
    return range(SHELF - stock + 1)


def outcomes(stock, order):
    """Each way that a day can go: (probability, next stock, profit, terminated)."""
    cost = DELIVERY_COST + UNIT_COST * order if order else 0.0
    for demand, probability in DEMAND.items():
        sold = min(stock + order, demand)
        left = stock + order - sold
        yield probability, left, PRICE * sold - cost - HOLDING_COST * left, False


def main():
    shop = td.MDP.from_function(0, orders, outcomes, gamma=0.95)
    run, best = td.train(shop), td.solve(shop)
    print("stock  learned order  best order")
    for stock in sorted(shop.state_labels):
        best_order = best.act(stock)
        print(f"{stock:5}  {run.act(stock):13}  {best_order:10}")
    print(f"The best policy is worth {best.start_value:.2f}; the learned one, {run.gap:.2f} less.")
    return run, best


if __name__ == "__main__":
    main()
