repo:
  namespace: oriel
  api: v2.0
