"""The environment variables that change how memory behaves, each with what it does."""

# No other variable is ever read, since a report gets shared.
EFFECTS = {
    "CUDA_VISIBLE_DEVICES": "limits which GPUs are used",
    "CUDA_DEVICE_ORDER": "sets how CUDA numbers the GPUs",
    "TF_FORCE_GPU_ALLOW_GROWTH": "decides whether GPU memory is taken as needed, whatever "
    "the code asks",
    "TF_GPU_ALLOCATOR": "replaces the GPU's allocator; the cuda_malloc ones ignore any limit",
    "TF_PER_DEVICE_MEMORY_LIMIT_MB": "limits GPU memory, on some versions only",
    "TF_CUDNN_WORKSPACE_LIMIT_IN_MB": "limits cuDNN's scratch memory",
    "TF_GPU_HOST_MEM_LIMIT_IN_MB": "limits pinned host memory",
    "TF_CPU_ALLOCATOR_USE_BFC": "can put host tensors in a pool that never shrinks",
    "TF_CPU_BFC_MEM_LIMIT_IN_MB": "limits the pool of host tensors",
    "TF_CPP_MIN_LOG_LEVEL": "hides the allocator's dump if it is above 0",
    "TF_ENABLE_ONEDNN_OPTS": "switches oneDNN, which keeps kernels for each input shape",
    "TF_USE_LEGACY_KERAS": "switches tf.keras to Keras 2",
    "TF_XLA_FLAGS": "can turn on XLA, which keeps a program for each input shape",
    "MALLOC_ARENA_MAX": "limits malloc's arenas, and so VIRT and fragmentation",
    "MALLOC_TRIM_THRESHOLD_": "sets when malloc gives memory back",
    "MALLOC_MMAP_THRESHOLD_": "sets which blocks malloc gives back at once",
    "PYTHONMALLOC": "replaces Python's allocator",
    "PYTHONTRACEMALLOC": "traces every allocation, which costs memory and time",
    "LD_PRELOAD": "replaces malloc",
}
