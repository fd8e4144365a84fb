/* Sets aside the static constructors of LLVM and lld, which would take a quarter of a small `tenure check`.
   src/codegen/machine/start.cpp runs them when code is first made. */
SECTIONS {
  .late_constructors : {
    tenure_late_constructors_begin = .;
    KEEP(*libLLVM*.a:*(EXCLUDE_FILE(*libLLVMSupport.a:*) .init_array))
    KEEP(*liblld*.a:*(.init_array))
    tenure_late_constructors_end = .;
  }
} INSERT AFTER .init_array;
