"""The page and its server. This is a package so that its tests share one browser, which ends with them."""
