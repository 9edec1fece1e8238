Collections:
- Name: GCD
  README: configs/gcd/README.md
  Paper:
    Title: Generalized Category Discovery
Models:
- Name: gcd_vitb16_cars_real
  In Collection: GCD
  Config: configs/gcd/gcd_vitb16_cars_real.py
- Name: 'cpu_methods: GCD'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'GCD' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 3
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 30.7
      Measured Old (k-means, K given): 41.9
      Measured New (k-means, K given): 19.9
  In Collection: GCD
  Config: configs/gcd/gcd_vitb16_cars_real.py
- Name: hyp_gcd_vitb16_cars_real
  In Collection: GCD
  Config: configs/gcd/hyp_gcd_vitb16_cars_real.py
- Name: 'cpu_methods: Hyp-GCD'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'Hyp-GCD' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 29.3
      Measured Old (k-means, K given): 38.1
      Measured New (k-means, K given): 20.7
  In Collection: GCD
  Config: configs/gcd/hyp_gcd_vitb16_cars_real.py
