# What `cmake --install` lays out. The packages are made from the same rules.

install(TARGETS drover DESTINATION bin)
install(FILES LICENSE README.md CONTRIBUTING.md DESTINATION share/doc/drover)
install(DIRECTORY docs examples DESTINATION share/doc/drover PATTERN __pycache__ EXCLUDE)

install(CODE "set(drover [[$<TARGET_FILE:drover>]])")
install(SCRIPT packaging/install_generated.cmake)
