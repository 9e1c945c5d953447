add_library(pairmat_api INTERFACE)
target_include_directories(pairmat_api INTERFACE $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_link_libraries(pairmat_api INTERFACE ${CMAKE_DL_LIBS})
