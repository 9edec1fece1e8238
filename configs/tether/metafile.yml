Collections:
- Name: Tether
  README: configs/tether/README.md
Models:
- Name: tether_siglip2_cars_real
  In Collection: Tether
  Config: configs/tether/tether_siglip2_cars_real.py
- Name: tether_target_vitb16_cars_real
  In Collection: Tether
  Config: configs/tether/tether_target_vitb16_cars_real.py
- Name: tether_vitb14_cars_real
  In Collection: Tether
  Config: configs/tether/tether_vitb14_cars_real.py
- Name: tether_vitb16_cars_real
  In Collection: Tether
  Config: configs/tether/tether_vitb16_cars_real.py
