// Turns a row of bodies in WebGL. Where there is none, or it is lost, the pictures of the same bodies stay.
function startViewer(meshes) {
  const [stills, live, canvas, spin, more, place] = ["stills", "live", "bodies", "spin", "more", "place"].map(
    (id) => document.getElementById(id),
  );
  const gl = canvas.getContext("webgl");
  if (!gl) return;

  const VERTEX = `
    attribute vec3 position, normal;
    uniform mat3 rotation;
    uniform vec2 scale;
    varying vec3 facing;
    void main() {
      vec3 seen = rotation * position;
      facing = rotation * normal;
      gl_Position = vec4(seen.xy * scale, -0.9 * seen.z, 1.0);
    }`;
  const FRAGMENT = `
    precision mediump float;
    varying vec3 facing;
    void main() {
      float light = max(dot(normalize(facing), vec3(0.35, 0.45, 0.82)), 0.0);
      gl_FragColor = vec4(vec3(0.74, 0.76, 0.80) * (0.3 + 0.75 * light), 1.0);
    }`;
  const program = gl.createProgram();
  for (const [kind, source] of [[gl.VERTEX_SHADER, VERTEX], [gl.FRAGMENT_SHADER, FRAGMENT]]) {
    const shader = gl.createShader(kind);
    gl.shaderSource(shader, source);
    gl.compileShader(shader);
    gl.attachShader(program, shader);
  }
  gl.linkProgram(program);
  if (!gl.getProgramParameter(program, gl.LINK_STATUS)) return;
  gl.useProgram(program);
  gl.enable(gl.DEPTH_TEST);
  gl.clearColor(1, 1, 1, 1);

  const decode = (text, Numbers) => new Numbers(Uint8Array.from(atob(text), (mark) => mark.charCodeAt(0)).buffer);
  const upload = (target, numbers) => {
    const buffer = gl.createBuffer();
    gl.bindBuffer(target, buffer);
    gl.bufferData(target, numbers, gl.STATIC_DRAW);
    return buffer;
  };
  const faces = decode(meshes.faces, Uint16Array);
  upload(gl.ELEMENT_ARRAY_BUFFER, faces);
  const bodies = meshes.bodies.map((text) => {
    const points = Float32Array.from(decode(text, Int16Array), (number) => number / 32767);
    return { position: upload(gl.ARRAY_BUFFER, points), normal: upload(gl.ARRAY_BUFFER, vertexNormals(points, faces)) };
  });

  let [turn, tilt, first, spinning, visible, frame, then] = [0.35, 0, 0, false, true, 0, 0];
  const across = () => {
    const room = (canvas.clientWidth / canvas.clientHeight) * (meshes.reach[1] / meshes.reach[0]);
    return Math.max(1, Math.min(4, bodies.length, Math.floor(room + 0.3)));
  };

  function draw(now) {
    frame = 0;
    if (spinning) turn += Math.min(now - then, 100) / 2000;
    then = now;
    const [width, height] = [canvas.clientWidth, canvas.clientHeight].map((side) => Math.round(side * devicePixelRatio));
    if (canvas.width !== width || canvas.height !== height) Object.assign(canvas, { width, height });
    const count = across(), cell = Math.floor(width / count);
    const pixels = 0.94 * Math.min(cell / meshes.reach[0], height / meshes.reach[1]);
    const [c, s, ct, st] = [Math.cos(turn), Math.sin(turn), Math.cos(tilt), Math.sin(tilt)];
    const rotation = [c, s * st, -s * ct, 0, ct, st, s, -c * st, c * ct];
    gl.uniformMatrix3fv(gl.getUniformLocation(program, "rotation"), false, rotation);
    gl.uniform2f(gl.getUniformLocation(program, "scale"), pixels / cell, pixels / height);
    gl.clear(gl.COLOR_BUFFER_BIT | gl.DEPTH_BUFFER_BIT);
    const shown = bodies.slice(first, first + count);
    shown.forEach((body, index) => {
      for (const [name, buffer] of Object.entries(body)) {
        const attribute = gl.getAttribLocation(program, name);
        gl.bindBuffer(gl.ARRAY_BUFFER, buffer);
        gl.enableVertexAttribArray(attribute);
        gl.vertexAttribPointer(attribute, 3, gl.FLOAT, false, 0, 0);
      }
      gl.viewport(index * cell, 0, cell, height);
      gl.drawElements(gl.TRIANGLES, faces.length, gl.UNSIGNED_SHORT, 0);
    });
    const words = `${first + 1}${shown.length > 1 ? ` to ${first + shown.length}` : ""} of ${bodies.length}`;
    if (place.textContent !== words) place.textContent = words;
    more.hidden = bodies.length <= count;
    if (spinning && visible) redraw();
  }

  function redraw() {
    frame ||= requestAnimationFrame(draw);
  }

  function setSpinning(on) {
    spinning = on;
    spin.textContent = on ? "Stop" : "Turn";
    redraw();
  }

  function move(right, down) {
    turn += right;
    tilt = Math.max(-1.5, Math.min(1.5, tilt + down));
    setSpinning(false);
  }

  let last = null;
  canvas.onpointerdown = (event) => {
    canvas.setPointerCapture(event.pointerId);
    last = event;
  };
  canvas.onpointermove = (event) => {
    if (last?.pointerId !== event.pointerId) return;
    // A finger that moves up or down scrolls the page.
    move((event.clientX - last.clientX) / 80, event.pointerType === "touch" ? 0 : (event.clientY - last.clientY) / 160);
    last = event;
  };
  canvas.onlostpointercapture = () => (last = null);
  canvas.onkeydown = (event) => {
    const step = { ArrowLeft: [-0.2, 0], ArrowRight: [0.2, 0], ArrowUp: [0, -0.15], ArrowDown: [0, 0.15] }[event.key];
    if (!step || event.altKey || event.metaKey) return;
    event.preventDefault();
    move(...step);
  };
  spin.onclick = () => setSpinning(!spinning);
  more.onclick = () => {
    first = first + across() < bodies.length ? first + across() : 0;
    redraw();
  };
  canvas.addEventListener("webglcontextlost", () => ([stills.hidden, live.hidden, spinning] = [false, true, false]));
  new ResizeObserver(redraw).observe(canvas);
  new IntersectionObserver((entries) => (visible = entries.at(-1).isIntersecting) && redraw()).observe(canvas);
  [stills.hidden, live.hidden] = [true, false];
  setSpinning(!matchMedia("(prefers-reduced-motion: reduce)").matches);
}

function vertexNormals(points, faces) {
  const normals = new Float32Array(points.length);
  for (let face = 0; face < faces.length; face += 3) {
    const a = 3 * faces[face], b = 3 * faces[face + 1], c = 3 * faces[face + 2];
    for (let axis = 0; axis < 3; axis++) {
      const i = (axis + 1) % 3, j = (axis + 2) % 3;
      const part =
        (points[b + i] - points[a + i]) * (points[c + j] - points[a + j]) -
        (points[b + j] - points[a + j]) * (points[c + i] - points[a + i]);
      normals[a + axis] += part;
      normals[b + axis] += part;
      normals[c + axis] += part;
    }
  }
  for (let start = 0; start < normals.length; start += 3) {
    const length = Math.hypot(normals[start], normals[start + 1], normals[start + 2]) || 1;
    for (let axis = 0; axis < 3; axis++) normals[start + axis] /= length;
  }
  return normals;
}
