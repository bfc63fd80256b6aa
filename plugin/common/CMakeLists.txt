# What the layers share. cursor.c is left to its users, so that the device can inline it.
add_library(oriel_layer STATIC layer.c python.c quote.c site.c stack.c symbols.c)
target_include_directories(oriel_layer PUBLIC ..)
target_link_libraries(oriel_layer PUBLIC oriel_headers Threads::Threads ${CMAKE_DL_LIBS})
# The walk to a site starts in this code, and passes through the layer's.
target_compile_options(oriel_layer PUBLIC -funwind-tables)
