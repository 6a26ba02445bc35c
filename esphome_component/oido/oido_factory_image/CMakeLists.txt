# Lists the model in flasher_args.json, from which ESPHome merges the factory image.
idf_component_register(PRIV_REQUIRES esptool_py partition_table)

idf_build_get_property(project_dir PROJECT_DIR)
esptool_py_flash_to_partition(flash oido_model "${project_dir}/model.oido")
