"""Turns a few 3D body scans into many new, anatomically sound bodies. The jobs are in bodysmith.pipelines."""
