import { render } from 'preact';
import { takeTokenFromAddress } from './data/token.ts';
import { Gate } from './frame/gate.tsx';

takeTokenFromAddress();
render(<Gate />, document.body);
