import { render } from 'preact';
import { takeTokenFromAddress } from './data/token.ts';
import { CatchCrash } from './frame/crash.tsx';
import { Gate } from './frame/gate.tsx';

takeTokenFromAddress();
render(
  <CatchCrash>
    <Gate />
  </CatchCrash>,
  document.body,
);
