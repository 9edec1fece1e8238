Collections:
- Name: InfoSieve
  README: configs/infosieve/README.md
  Paper:
    Title: Learn to Categorize or Categorize to Learn? Self-Coding for Generalized Category Discovery
    URL: https://arxiv.org/abs/2310.19776
Models:
- Name: infosieve_vitb16_cars_real
  In Collection: InfoSieve
  Config: configs/infosieve/infosieve_vitb16_cars_real.py
- Name: 'cpu_methods: InfoSieve'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'InfoSieve' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 30.1
      Measured Old (k-means, K given): 38.1
      Measured New (k-means, K given): 22.4
  In Collection: InfoSieve
  Config: configs/infosieve/infosieve_vitb16_cars_real.py
