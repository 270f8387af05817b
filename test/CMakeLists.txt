configure_file(lit.site.cfg.py.in lit.site.cfg.py @ONLY)
configure_file(Examples/lit.site.cfg.py.in Examples/lit.site.cfg.py @ONLY)
add_subdirectory(Fuzz)
