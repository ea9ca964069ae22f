voxphys_find(ZLIB zlib1g-dev)
voxphys_find_library(isal libisal-dev isa-l/igzip_lib.h isal)
voxphys_find_library(nifti libnifti2-dev nifti2_io.h nifti2 nifti)
voxphys_find(PNG libpng-dev)
voxphys_find_library(pugixml libpugixml-dev pugixml.hpp pugixml)
target_link_libraries(${layer} PUBLIC PNG::PNG isal::isal PRIVATE ZLIB::ZLIB nifti::nifti pugixml::pugixml)

voxphys_find(TIFF libtiff-dev 4.5)
voxphys_plugin(tiff SOURCES io/scan/tiff/plugin/reader.cpp io/scan/tiff/plugin/page.cpp io/scan/tiff/plugin/ome.cpp
  LIBRARIES TIFF::TIFF pugixml::pugixml)

voxphys_find_library(openjpeg libopenjp2-7-dev openjpeg.h openjp2 openjpeg-2.5 openjpeg-2.6)
voxphys_plugin(jpeg2000 SOURCES io/scan/slices/jpeg2000/plugin.cpp LIBRARIES openjpeg::openjpeg)

# Debian's own GDCMConfig.cmake names programs and bindings that are in other packages.
voxphys_find_library(gdcm libgdcm-dev gdcmReader.h gdcmMSFF gdcm-3.0 gdcm-3.1 gdcm-3.2)
voxphys_find_library(gdcm_data libgdcm-dev gdcmReader.h gdcmDSED gdcm-3.0 gdcm-3.1 gdcm-3.2)
voxphys_plugin(dicom SOURCES io/scan/dicom/plugin/plugin.cpp LIBRARIES gdcm::gdcm gdcm_data::gdcm_data)

voxphys_find(HDF5 libhdf5-dev 1.10.7 COMPONENTS C)
voxphys_plugin(hdf5 SOURCES io/file/hdf5/plugin.cpp LIBRARIES HDF5::HDF5)

voxphys_find(tomlplusplus libtomlplusplus-dev)
target_link_libraries(${layer} PUBLIC tomlplusplus::tomlplusplus)

voxphys_cold(io/file/output_folder.cpp io/file/path_names.cpp io/file/stored_result.cpp
  io/table/material_records.cpp io/table/material_toml.cpp io/table/spreadsheet.cpp
  io/table/table.cpp io/table/table_notes.cpp io/table/table_words.cpp io/table/toml_text.cpp)
