add_library(oriel_loader STATIC device.c ending.c message.c search.c settings.c)
target_include_directories(oriel_loader PUBLIC .)
target_link_libraries(oriel_loader PUBLIC oriel_headers Threads::Threads ${CMAKE_DL_LIBS} rt)
# oriel_host_t grows at its end, so an initializer of one may stop short.
target_compile_options(oriel_headers INTERFACE -Wno-error=missing-field-initializers)
