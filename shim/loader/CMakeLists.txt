add_library(oriel_loader STATIC device.c ending.c message.c no_notify.c search.c settings.c)
target_include_directories(oriel_loader PUBLIC .)
target_link_libraries(oriel_loader PUBLIC oriel_headers Threads::Threads ${CMAKE_DL_LIBS} rt)
