Collections:
- Name: FoCUS
  README: configs/focus/README.md
  Paper:
    Title: 'FoCUS: Bridging Fine-Grained Recognition and Open-World Discovery across Domains'
    URL: https://arxiv.org/abs/2603.14240
Models:
- Name: focus_vitb14_aircraft_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb14_aircraft_real.py
- Name: focus_vitb14_cars_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb14_cars_real.py
- Name: focus_vitb14_cub_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb14_cub_real.py
- Name: focus_vitb14_pacs_photo
  In Collection: FoCUS
  Config: configs/focus/focus_vitb14_pacs_photo.py
- Name: focus_vitb16_aircraft_painting
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_aircraft_painting.py
- Name: focus_vitb16_aircraft_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_aircraft_real.py
- Name: focus_vitb16_aircraft_sketch
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_aircraft_sketch.py
- Name: focus_vitb16_as_written_cars_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_as_written_cars_real.py
- Name: focus_vitb16_cars_painting
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cars_painting.py
- Name: focus_vitb16_cars_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cars_real.py
- Name: 'cpu_methods: FoCUS'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'FoCUS' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 3
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 23.7
      Measured Old (k-means, K given): 29.7
      Measured New (k-means, K given): 17.9
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cars_real.py
- Name: focus_vitb16_cars_sketch
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cars_sketch.py
- Name: focus_vitb16_cub_painting
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cub_painting.py
- Name: focus_vitb16_cub_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cub_real.py
- Name: focus_vitb16_cub_sketch
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_cub_sketch.py
- Name: focus_vitb16_domainnet_clipart
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_clipart.py
- Name: focus_vitb16_domainnet_infograph
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_infograph.py
- Name: focus_vitb16_domainnet_painting
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_painting.py
- Name: focus_vitb16_domainnet_quickdraw
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_quickdraw.py
- Name: focus_vitb16_domainnet_real
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_real.py
- Name: focus_vitb16_domainnet_sketch
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_domainnet_sketch.py
- Name: focus_vitb16_office_home_art
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_office_home_art.py
- Name: focus_vitb16_office_home_clipart
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_office_home_clipart.py
- Name: focus_vitb16_office_home_product
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_office_home_product.py
- Name: focus_vitb16_office_home_real_world
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_office_home_real_world.py
- Name: focus_vitb16_pacs_art_painting
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_pacs_art_painting.py
- Name: focus_vitb16_pacs_cartoon
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_pacs_cartoon.py
- Name: focus_vitb16_pacs_photo
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_pacs_photo.py
- Name: focus_vitb16_pacs_sketch
  In Collection: FoCUS
  Config: configs/focus/focus_vitb16_pacs_sketch.py
- Name: focus_vits16_cars40_real
  In Collection: FoCUS
  Config: configs/focus/focus_vits16_cars40_real.py
- Name: focus_vits16_pacs_photo
  In Collection: FoCUS
  Config: configs/focus/focus_vits16_pacs_photo.py
