"""How well networks find a simulated truth: with outliers, and under the guarantee of `level`.

python benchmarks/network_recovery.py
"""

import vinelang

RUNS = 20
LEVEL_RUNS = 1000


def main():
    print(f"Median AUC over {RUNS} simulated samples")
    for n, p in ((200, 30), (100, 30), (500, 50)):
        for spoilt in ("contamination=0", "contamination=10%, outliers=crash", "contamination=10%, outliers=noise"):
            data = f"sparse_gaussian({n}, {p}, {spoilt})"
            auc = vinelang.run(f"study network(using=vine()), network() data={data} runs={RUNS}").summary["auc"]
            print(f"  {data}: vine {auc.iloc[0]:.3f}, sample {auc.iloc[1]:.3f}", flush=True)
    joined = 0
    for seed in range(LEVEL_RUNS):
        script = f"simulate sparse_gaussian(100, 20, blocks=4) seed={seed}\nnetwork rho=level(5%)"
        components = vinelang.run(script).components.to_numpy().reshape(4, 5)
        joined += sum(len(set(block)) for block in components) > components.max()
    print(f"level(5%) joined independent blocks in {joined / LEVEL_RUNS:.1%} of {LEVEL_RUNS} samples")


if __name__ == "__main__":
    main()
