"""Read, check, align and reslice a scan: arrays and affines."""
