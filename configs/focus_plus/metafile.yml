Collections:
- Name: FoCUS+
  README: configs/focus_plus/README.md
Models:
- Name: focus_plus_vitb14_aircraft_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb14_aircraft_real.py
- Name: focus_plus_vitb14_cars_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb14_cars_real.py
- Name: focus_plus_vitb14_cub_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb14_cub_real.py
- Name: focus_plus_vitb14_pacs_photo
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb14_pacs_photo.py
- Name: focus_plus_vitb16_aircraft_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb16_aircraft_real.py
- Name: focus_plus_vitb16_cars_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb16_cars_real.py
- Name: 'cpu_methods: FoCUS+'
  Metadata:
    Measured by: focus-mm benchmark cpu_methods --rows 'FoCUS+' --cfg-options model.amp=fast
    Setting: DINO ViT-S/16 at 128 pixels, a bank of 4 views, 14 epochs in batches of 64.
    Seeds: 1
  Results:
  - Task: Generalized Category Discovery
    Dataset: Cars-40, real to sketch (partial, filter domain, held-out originals)
    Metrics:
      Measured All (k-means, K given): 29.3
      Measured Old (k-means, K given): 37.3
      Measured New (k-means, K given): 21.5
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb16_cars_real.py
- Name: focus_plus_vitb16_cub_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb16_cub_real.py
- Name: focus_plus_vitb16_pacs_photo
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vitb16_pacs_photo.py
- Name: focus_plus_vits16_cars40_real
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vits16_cars40_real.py
- Name: focus_plus_vits16_pacs_photo
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vits16_pacs_photo.py
- Name: focus_plus_vits16_pictograms_printed
  In Collection: FoCUS+
  Config: configs/focus_plus/focus_plus_vits16_pictograms_printed.py
