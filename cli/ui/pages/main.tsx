import { render } from 'preact';

render(<h1>machineq</h1>, document.body);
