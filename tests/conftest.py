import gc

# Compiling makes millions of small objects, and frequent collection takes a tenth of its time.
gc.set_threshold(200_000, 50, 50)
